/* The command line. */
#pragma once

#include "server/settings/option.h"

/* Sets the options that @arguments name, and enters each HbrOption into @given, with a copy of its
 * flags as they were typed. */
gboolean hbr_flags_parse (const char *const *arguments, HbrSettings *settings, GHashTable *given,
                          GError **error);
