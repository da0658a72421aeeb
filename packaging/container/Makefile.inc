# "./dev package" builds the image from these; "make" does not.
EXTRA_DIST += packaging/container
