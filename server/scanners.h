/* Scanner ids, for both APIs. A scanner belongs to the worker that opened it and to one user, but
 * its id works on any connection, as pools and HTTP need: other workers pass the call on. */
#pragma once

#include "server/call.h"

HbrScanners *hbr_scanners_new (void);
void hbr_scanners_free (HbrScanners *scanners);

/* On @worker's thread, once no call is in progress. */
void hbr_scanners_close_all (HbrWorker *worker);

/* Writes a page as the list that a fetch returns. @sort_columns is Thrift1's, from the opening. */
typedef void (*HbrPageWriter) (HbrWriter *writer, const HbrResult *results, guint n_results,
                               gboolean sort_columns);

/* Each of these ends @call. */
void hbr_scanners_open (HbrCall *call, HbrSlice table, const HbrScan *scan, gboolean sort_columns);
void hbr_scanners_fetch (HbrCall *call, gint32 id, gint32 count, HbrPageWriter write_page);
void hbr_scanners_close (HbrCall *call, gint32 id, gboolean must_exist);
