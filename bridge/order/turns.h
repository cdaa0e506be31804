/* Writes to one row that could hide each other while both are in flight take turns, across all
 * threads. Otherwise a checkAndPut could find a lock free, get the millisecond of the delete
 * that freed it, and vanish; or the reset of a counter be overtaken by increments that we have yet
 * to hear of. Writes of one kind share a turn, so a row that sees only one kind never waits. */
#pragma once

#include "bridge/dispatch/op.h"

typedef struct HbrTurns HbrTurns;

HbrTurns *hbr_turns_new (void);
void hbr_turns_free (HbrTurns *turns);

/* Moves those of one batch's sorted @ops whose turn it is to the front. Returns: their number. If
 * that is 0, @on_turn gets the batch on its loop once the first has its turn, and should call this
 * again. A batch thus never waits while it has a turn, so two cannot wait for each other. */
guint hbr_turns_enter (HbrOp **ops, guint n_ops, HbrFunc on_turn);

/* Does nothing unless @op has a turn. */
void hbr_turns_leave (HbrOp *op);
