/* Walks a table's regions for one scan, a step at a time, filling an HbrRows. It always knows where
 * it would start again, so any server-side scanner can be lost between or during steps. */
#pragma once

#include "bridge/cluster.h"
#include "bridge/model/request.h"
#include "bridge/scan/rows.h"

typedef struct HbrWalk HbrWalk;

/* After an @error the walk has not moved, and may be stepped again. */
typedef void (*HbrStepFunc) (const GError *error, gpointer data);

HbrWalk *hbr_walk_new (HbrClient *client, const char *user, HbrSlice table, const HbrScan *scan,
                       HbrStepFunc on_step, gpointer data, GError **error);

/* At any time; on_step is not called afterwards. */
void hbr_walk_free (HbrWalk *walk);

HbrRows *hbr_walk_get_rows (HbrWalk *walk);
gboolean hbr_walk_is_finished (const HbrWalk *walk);
gboolean hbr_walk_is_stepping (const HbrWalk *walk);

/* Ends the scan after @n_rows whole rows, if that is sooner than its own limit. */
void hbr_walk_limit (HbrWalk *walk, guint n_rows);

/* Asks for up to @n_results, retrying until one reply has come, which may bring none. */
void hbr_walk_step (HbrWalk *walk, guint n_results);

/* Between steps: lets go of the rows that are waiting, to read them again when they are wanted. */
void hbr_walk_back_up (HbrWalk *walk);

/* Gives the step in progress a whole call's time from now. */
void hbr_walk_extend_deadline (HbrWalk *walk);

/* Appends the table and the place that the walk has reached. */
void hbr_walk_add_context (const HbrWalk *walk, GError *error);
