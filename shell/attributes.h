/* The options that reach HBase as attributes of a read or a write. */
#pragma once

#include "shell/value.h"

/* Adds ATTRIBUTES, TTL, VISIBILITY, RAW and ISOLATION_LEVEL from @arguments to a call's
 * @attributes. Returns: whether there are any. */
gboolean hbr_add_attributes (GHashTable *attributes, const HbrValue *arguments);
