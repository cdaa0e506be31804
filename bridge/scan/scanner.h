/* A scan over a table, region after region. It outlives moves, splits, crashes and long pauses. */
#pragma once

#include "bridge/cluster.h"
#include "bridge/model/request.h"

typedef struct HbrScanner HbrScanner;

/* Does no I/O, and copies its arguments. */
HbrScanner *hbr_scanner_new (HbrClient *client, const char *user, HbrSlice table,
                             const HbrScan *scan, GError **error);

/* Not while a fetch is in progress, but from its callback. */
void hbr_scanner_free (HbrScanner *scanner);

/* @results are valid during the callback, until the scanner is used again. */
typedef void (*HbrPageFunc) (const HbrResult *results, guint n_results, const GError *error,
                             gpointer data);

/* Gives the next @count results, one fetch at a time. A page is short only at the end, since many
 * clients stop at a short one: a page that cannot be filled is an error, and its rows stay for the
 * next fetch. */
void hbr_scanner_fetch (HbrScanner *scanner, gint32 count, HbrPageFunc callback, gpointer data);

/* Gives the first @count results, reading no further, and then frees the scanner. */
void hbr_scanner_fetch_once (HbrScanner *scanner, gint32 count, HbrPageFunc callback,
                             gpointer data);
