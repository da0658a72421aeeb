# SELFTEST_COLLECTD
# Sets plugindir, and COLLECTD_CPPFLAGS so that <plugin.h> is collectd's, whether it comes from
# installed headers or from a source tree. The conditional MODULE is false under --without-collectd.
AC_DEFUN([SELFTEST_COLLECTD], [
  AC_ARG_WITH([plugindir],
    [AS_HELP_STRING([--with-plugindir=DIR], [where to install the module @<:@LIBDIR/collectd@:>@])],
    [plugindir=$withval], [plugindir='${libdir}/collectd'])
  AC_SUBST([plugindir])

  AC_ARG_WITH([collectd-source],
    [AS_HELP_STRING([--with-collectd-source=DIR],
      [take collectd's headers from an unpacked source tree, which need not be configured])])
  AS_IF([test -n "$with_collectd_source"], [
    COLLECTD_CPPFLAGS="-isystem $with_collectd_source/src -isystem $with_collectd_source/src/daemon"
    # What collectd's own configure finds on Linux.
    COLLECTD_CPPFLAGS="$COLLECTD_CPPFLAGS -DFP_LAYOUT_NEED_NOTHING=1 -DNAN_STATIC_DEFAULT=1"
    COLLECTD_CPPFLAGS="$COLLECTD_CPPFLAGS -DHAVE_ENDIAN_H=1 -DHAVE_DIRENT_H=1"
  ], [
    COLLECTD_CPPFLAGS="-isystem /usr/include/collectd -isystem /usr/include/collectd/core"
    COLLECTD_CPPFLAGS="$COLLECTD_CPPFLAGS -isystem /usr/include/collectd/core/daemon -DHAVE_CONFIG_H"
  ])
  AC_SUBST([COLLECTD_CPPFLAGS])

  AC_ARG_WITH([collectd],
    [AS_HELP_STRING([--without-collectd], [build the command and the worker, and no module])])
  AM_CONDITIONAL([MODULE], [test "$with_collectd" != no])
  AM_COND_IF([MODULE], [
    SELFTEST_REQUIRE_HEADER([plugin.h], [$COLLECTD_CPPFLAGS],
      [collectd's headers are missing: install collectd-dev (Debian), or unpack the source of the installed collectd and pass --with-collectd-source=DIR; --without-collectd builds only the command])
  ])
])
