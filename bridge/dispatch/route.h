/* A route is what one attempt of a batch has to send to one server. It waits for the scheduler, and
 * then leaves in pieces if it is large, or together with other callers' routes if it is small. */
#pragma once

#include "bridge/dispatch/op.h"
#include "bridge/rpc/scheduler.h"

typedef struct HbrRoute HbrRoute;
struct HbrRoute
{
  HbrOp *first; /* those that have yet to leave */
  HbrOp *last;
  guint n_ops;
  gsize bytes;
  guint n_in_flight; /* RPCs */
  HbrTicket ticket;
  struct HbrMergeQueue *merge_queue; /* (nullable) */
  GList in_merge_queue;
  gboolean is_held; /* by that queue, and so without a ticket */
  HbrRoute *next;   /* of the batch */
};

/* Sends @ops, one batch's, which are joined by `next` and may leave as far as write order goes. */
void hbr_routes_send (HbrOp *ops);

/* Gives @error to the operations of @route that have yet to leave. */
void hbr_route_fail (HbrRoute *route, const GError *error);
