/* Finds the region for a row. Callers that miss the cache share one lookup for each table. */
#pragma once

#include "bridge/locate/meta.h"

/* Returns: (transfer full) (nullable): the cached region. */
HbrRegion *hbr_locator_peek (HbrClient *client, HbrSlice table, HbrPlace place);

/* Asks hbase:meta, once: the caller retries a transient error. The region has a server, though
 * that may no longer hold it. */
void hbr_locator_look_up (HbrClient *client, HbrSlice table, HbrPlace place, gint64 deadline_us,
                          HbrRegionFunc callback, gpointer data);

/* Corrects the cache after a call to @region failed with @error. */
void hbr_locator_note_error (HbrClient *client, HbrRegion *region, const GError *error);

/* If @region, whose server is silent, is open elsewhere, fails the calls that wait for it. */
void hbr_locator_check_silent_region (HbrClient *client, HbrRegion *region);
