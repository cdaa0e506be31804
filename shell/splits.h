/* The keys at which a new table is split. */
#pragma once

#include "shell/value.h"

/* Returns: the GByteArrays that SPLITS, SPLITS_FILE or NUMREGIONS in @arguments ask for; none if
 * they are absent. NULL with @error if the file is unreadable, or holds no keys. */
GPtrArray *hbr_make_split_keys (const HbrValue *arguments, GError **error);
