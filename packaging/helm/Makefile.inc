# The chart's files/ links to config/. The tarball gets what the links lead to.
EXTRA_DIST += packaging/helm
