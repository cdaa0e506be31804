/* "Did you mean ...?" */
#pragma once

#include <glib.h>

/* Returns: (transfer none) (nullable): the one of the NULL-terminated @names that @word most
 * likely misspells, ignoring case; NULL if none is close. */
const char *hbr_nearest_name (const char *word, const char *const *names);
