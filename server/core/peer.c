#include "server/core/peer.h"

#include "common/budget.h"
#include "server/core/call.h"

gboolean
hbr_peer_has_room (const HbrPeer *peer)
{
  const GList *newest = peer->calls.tail;

  return newest != NULL && !((const HbrCall *)newest->data)->runs_alone && peer->on_turn == NULL
         && !hbr_budget_is_tight ();
}

void
hbr_peer_note_replies_sent (HbrPeer *peer)
{
  const HbrCall *oldest = g_queue_peek_head (&peer->calls);
  guint64 id = oldest != NULL ? oldest->caller.call_id : 0;

  if (id == peer->client.front_call_id)
    return;
  hbr_claim_release (&peer->client.claim);
  peer->client.front_call_id = id;
}

void
hbr_peer_add_call (HbrPeer *peer, HbrCall *call)
{
  if (peer->calls.length == 0)
    peer->client.front_call_id = call->caller.call_id;
  call->in_peer.data = call;
  g_queue_push_tail_link (&peer->calls, &call->in_peer);
}

static gboolean
must_follow (const HbrCall *call, const HbrCall *earlier)
{
  if (call->runs_alone || (call->scanner_id != 0 && call->scanner_id == earlier->scanner_id))
    return TRUE;
  if (!call->traits.writes && !earlier->traits.writes)
    return FALSE;
  if (!call->traits.builds_batch || !earlier->traits.builds_batch)
    return TRUE;
  return earlier->batch != NULL && hbr_batches_may_share_row (call->batch, earlier->batch);
}

static gboolean
must_newest_wait (const HbrPeer *peer)
{
  for (const GList *link = peer->calls.tail->prev; link != NULL; link = link->prev)
    if (must_follow (peer->calls.tail->data, link->data))
      return TRUE;
  return FALSE;
}

void
hbr_peer_remove_call (HbrPeer *peer, HbrCall *call)
{
  HbrFunc on_turn = peer->on_turn;

  g_queue_unlink (&peer->calls, &call->in_peer);
  if (on_turn == NULL || must_newest_wait (peer))
    return;
  peer->on_turn = NULL;
  on_turn (peer->calls.tail->data);
}

gboolean
hbr_peer_ask_turn (HbrPeer *peer, HbrFunc on_turn)
{
  if (!must_newest_wait (peer))
    return TRUE;
  hbr_trace (&((HbrCall *)peer->calls.tail->data)->caller, "waits for an earlier call");
  peer->on_turn = on_turn;
  return FALSE;
}
