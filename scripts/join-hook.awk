# Prints a Slurm hook with the files that it sources from `directory` in place, and with `bindir` in
# its search path.

/^# shellcheck source-path/ { next }

/^PATH=/ { $0 = $0 ":'" bindir "'" }

/^\. "\$\(dirname "\$0"\)\// {
  file = $0
  sub(/^.*\)/, directory, file)
  sub(/"$/, "", file)
  print ""
  while ((status = getline line < file) > 0)
    if (line !~ /^# shellcheck shell/) print line
  if (status < 0) {
    print "cannot read " file > "/dev/stderr"
    exit 1
  }
  next
}

{ print }
