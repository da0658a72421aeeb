/* The text of a notification, which must stand alone in collectd's 256 bytes. Pure. */
#ifndef CORE_PUBLISH_PAGE_H
#define CORE_PUBLISH_PAGE_H

#include "core/health/verdict.h"

enum { PAGE_SIZE_MAX = 256 };

/* Says which card, what happened, since when its work is suspect, and where it is. If that is too
 * long for `size`, what happened is said more briefly. */
void page_write(char *buffer, size_t size, const char *host, const struct card *card,
                const struct announcement *announcement);

#endif
