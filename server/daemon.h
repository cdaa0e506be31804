/* The daemon's life, from listening to the end of the drain. */
#pragma once

#include "server/settings/settings.h"

/* Serves until SIGTERM or SIGINT. Call once, before any thread starts. Fails only in starting. */
gboolean hbr_daemon_run (HbrSettings *settings, GError **error);
