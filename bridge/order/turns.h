/* Single writes to one row that could hide each other while both are in flight take turns, across
 * all threads. Otherwise a checkAndPut could find a lock free, get the millisecond of the delete
 * that freed it, and vanish; or the reset of a counter be overtaken by increments that we have yet
 * to hear of. Writes of one kind share a turn, so a row that sees only one kind never waits. */
#pragma once

#include "bridge/dispatch/op.h"

typedef struct HbrTurns HbrTurns;

HbrTurns *hbr_turns_new (void);
void hbr_turns_free (HbrTurns *turns);

/* Returns: whether it is @op's turn now. If not, @on_turn gets its batch later, on its loop. */
gboolean hbr_turns_enter (HbrOp *op, HbrFunc on_turn);

/* Does nothing unless @op has a turn. */
void hbr_turns_leave (HbrOp *op);
