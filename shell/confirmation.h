/* Asks the user before many tables are changed. A script answers on its next line, as one for the
 * HBase shell does; otherwise the answer is a line of standard input. */
#pragma once

#include "shell/value.h"

typedef enum
{
  HBR_ANSWER_NONE,
  HBR_ANSWER_NO,
  HBR_ANSWER_YES,
} HbrAnswer;

/* Reads y, yes, n or no, in any case. */
HbrAnswer hbr_parse_answer (const char *text);

/* Prints @question to standard error. Returns: the ANSWER in @arguments, or else the one that it
 * reads; HBR_ANSWER_NONE with @error. */
HbrAnswer hbr_confirm (const HbrValue *arguments, const char *question, GError **error);
