/* Runs commands, whether from a file, the command line or the prompt. */
#pragma once

#include "shell/gateway.h"

typedef enum
{
  HBR_SCRIPT_DONE,
  HBR_SCRIPT_FAILED,     /* and the error has been printed */
  HBR_SCRIPT_INCOMPLETE, /* nothing was run; only if more may follow */
  HBR_SCRIPT_EXITED,
} HbrScriptOutcome;

/* Checks all of @source, so that a slip in its last line changes nothing, then runs it up to the
 * first failure. Errors are placed by @file_name and line, unless that is NULL. */
HbrScriptOutcome hbr_script_run (HbrGateway *gateway, const GString *source, const char *file_name,
                                 gboolean more_may_follow);
