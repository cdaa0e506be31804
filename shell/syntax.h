/* Parses the part of Ruby that HBase shell commands are written in, as typed or as pasted. */
#pragma once

#include "shell/value.h"

typedef struct
{
  char *name;
  HbrValue *arguments; /* a list; trailing KEY => value pairs are one hash in it */
  guint line;
} HbrStatement;

/* Returns: the HbrStatements of @source, which ends in a NUL at @length. On failure @line says
 * where, and the code is HBR_SHELL_ERROR_INCOMPLETE if more lines could mend it. */
GPtrArray *hbr_parse (const char *source, gsize length, guint *line, GError **error);
