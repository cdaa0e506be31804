/* Hadoop's ${...}: another key, ${env.NAME}, ${env.NAME:-default}, ${env.NAME-default}, or one of
 * the Java system properties that mean something here. */
#pragma once

#include <glib.h>

/* Expansion stops at an unknown or circular variable, which stays as it is written.
 * Returns: (transfer full). */
char *hbr_variables_expand (const char *text, GHashTable *keys);
