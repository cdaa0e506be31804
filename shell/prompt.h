/* The interactive prompt, with line editing, history and completion. */
#pragma once

#include "shell/gateway.h"

/* Runs until the user leaves. Returns whether the last command succeeded. */
gboolean hbr_prompt_run (HbrGateway *gateway);
