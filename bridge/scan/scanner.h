/* A scan over a table, region after region. It outlives moves, splits, crashes and long pauses. */
#pragma once

#include "bridge/base/caller.h"
#include "bridge/model/request.h"

typedef struct HbrScanner HbrScanner;

/* Checks @scan. Does no I/O, and copies its arguments. */
HbrScanner *hbr_scanner_new (const HbrCaller *caller, HbrSlice table, const HbrScan *scan,
                             GError **error);

/* Ends the scan. Call it between fetches, or from a fetch's callback. */
void hbr_scanner_free (HbrScanner *scanner);

/* @results are valid during the callback, until the scanner is used again. */
typedef void (*HbrPageFunc) (const HbrResult *results, guint n_results, const GError *error,
                             gpointer data);

/* Gives the next @count results, one fetch at a time. A page is short only at the end, since many
 * clients stop at a short one: a page that cannot be filled is an error, and its rows stay for the
 * next fetch. */
void hbr_scanner_fetch (HbrScanner *scanner, const HbrCaller *caller, gint32 count,
                        HbrPageFunc callback, gpointer data);

/* Gives the first @count results, reading no further, and then frees the scanner. */
void hbr_scanner_fetch_once (HbrScanner *scanner, gint32 count, HbrPageFunc callback,
                             gpointer data);

/* Ends the fetch in progress with @error, before this returns. */
void hbr_scanner_interrupt (HbrScanner *scanner, const GError *error);

/* Shrinks a scanner that is between fetches to its position, if that loses nothing. An idle scanner
 * does so by itself after a while. */
void hbr_scanner_sleep (HbrScanner *scanner);

/* Returns: how many bytes of rows @scanner holds, or has reserved for a reply. */
gsize hbr_scanner_count_bytes (const HbrScanner *scanner);
