/* One RPC to a region server, for one caller's operations or for several callers' single ones. */
#pragma once

#include "bridge/dispatch/op.h"

/* Called just before the operations get their answers. @error is that of the whole RPC. */
typedef void (*HbrLandedFunc) (gpointer data, const GError *error);

/* @ops, joined by their `next`, are all gets or all writes, for one user and one server; those of
 * one region are neighbours. */
void hbr_flight_send (HbrOp *ops, HbrLandedFunc on_landed, gpointer data);
