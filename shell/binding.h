/* Matches a command's arguments to its parameters. This happens before anything runs, so a
 * command's own code meets only well-formed values. */
#pragma once

#include "shell/parameters.h"

/* Checks @arguments against the options of @groups and a @signature such as "TABLE ROW
 * [COLUMNS...]". A hash may stand in the place of "ROW|{OPTIONS}". Gives each argument its
 * parameter's name as key, and its standard form. */
gboolean hbr_bind (HbrValue *arguments, const char *signature, guint groups, GError **error);

/* Returns: (transfer none) (nullable): the parameter that @signature starts with. */
const HbrParameter *hbr_signature_parameter (const char *signature);
