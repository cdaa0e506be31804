/* hbridge --check: tries the settings and each hop to HBase, and says what to fix. */
#pragma once

#include "server/settings/settings.h"

/* Reports on stdout, within seconds. It opens no port, so it can run beside a live gateway.
 * Returns: whether all is well. */
gboolean hbr_check_run (HbrSettings *settings);
