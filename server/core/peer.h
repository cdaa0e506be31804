/* A connection, as its calls see it. A client may send calls without waiting for their replies, and
 * they run at once, except where their order could show:
 *
 * - A batch waits for the earlier ones that share a row with it, unless both only read.
 * - Any other read, such as a scan, waits for the earlier writes, and later writes wait for it.
 * - A call on a scanner waits for the earlier ones on that scanner.
 * - A change of schema, a streamed reply and a large request run alone.
 *
 * No call is taken while one waits, so only the newest ever does. */
#pragma once

#include "server/core/worker.h"

typedef struct HbrCall HbrCall;

/* Set the worker and the client's address, and the rest to zero. */
typedef struct
{
  HbrWorker *worker;
  HbrClient client;
  GQueue calls;    /* oldest first */
  HbrFunc on_turn; /* (nullable): what the newest call waits to do */
} HbrPeer;

/* Whether there are calls in progress, and another may join them. */
gboolean hbr_peer_has_room (const HbrPeer *peer);

/* Call when the replies so far have left. The right to overdraw passes to the oldest call. */
void hbr_peer_note_replies_sent (HbrPeer *peer);

/* The rest is for call.c. */

/* These count @call as in progress, and as ended. */
void hbr_peer_add_call (HbrPeer *peer, HbrCall *call);
void hbr_peer_remove_call (HbrPeer *peer, HbrCall *call);

/* Returns: whether the newest call may go on now. If not, @on_turn gets it later. */
gboolean hbr_peer_ask_turn (HbrPeer *peer, HbrFunc on_turn);
