/* Decides when each RPC leaves for its server. Every RPC passes here, retries included.
 *
 * An RPC leaves at once unless the server's limit for its class is reached (see limit.h). Then its
 * sender waits with a ticket, and the clients that have tickets take turns. The limits are shared
 * by all sessions; each session has its own queues. */
#pragma once

#include "bridge/base/retry.h"
#include "bridge/rpc/limit.h"
#include "bridge/rpc/link.h"

/* The limits of all servers, for the process. */
typedef struct HbrServers HbrServers;

/* Returns: a table that knows no server yet. */
HbrServers *hbr_servers_new (void);

/* Call once every session is freed. */
void hbr_servers_free (HbrServers *servers);

/* Fails every ticket of @session. */
void hbr_scheduler_close (HbrSession *session);

/* Call once the session's loop has ended. */
void hbr_scheduler_free (HbrSession *session);

/* Without @error, it is the ticket's turn, and this must call hbr_scheduler_send () once. With
 * @error, which is transient, the wait has ended and nothing may be sent. */
typedef void (*HbrTurnFunc) (const GError *error, gpointer data);

/* A place in a queue. Embed it in its owner. */
typedef struct
{
  const char *server;
  HbrRpcClass class;
  guint64 flow_key;      /* tickets with the same one are served in order, and share their turns */
  const HbrRetry *retry; /* says until when the RPC may leave */
  HbrTurnFunc on_turn;
  gpointer data;

  /* Private. */
  struct HbrFlow *flow; /* NULL unless it waits */
  GList link;
  gint64 queued_us;
} HbrTicket;

/* Returns: a ticket for the next attempt of the call that has @retry. */
static inline HbrTicket
hbr_ticket_make (const HbrRetry *retry, const char *server, HbrRpcClass class, HbrTurnFunc on_turn,
                 gpointer data)
{
  return (HbrTicket){ .server = server,
                      .class = class,
                      .flow_key = retry->caller.client_key,
                      .retry = retry,
                      .on_turn = on_turn,
                      .data = data };
}

/* Returns: TRUE if it is @ticket's turn now, so the caller must call hbr_scheduler_send () once.
 * Otherwise the ticket waits. */
gboolean hbr_scheduler_ask (HbrSession *session, HbrTicket *ticket);

/* Makes @ticket wait, at least until the end of this turn of the loop. That lets the calls that
 * arrive together merge. */
void hbr_scheduler_enqueue (HbrSession *session, HbrTicket *ticket);

/* Ends the wait without a callback. Does nothing if @ticket is not waiting. */
void hbr_ticket_cancel (HbrTicket *ticket);

/* Whether @ticket is in a queue. */
static inline gboolean
hbr_ticket_is_waiting (const HbrTicket *ticket)
{
  return ticket->flow != NULL;
}

/* Sends @rpc as hbr_link_send () does, in the turn of a ticket of @class. An HBR_RPC_CONTROL needs
 * no ticket. */
void hbr_scheduler_send (HbrSession *session, HbrRpcClass class, const HbrRpc *rpc,
                         HbrReplyFunc callback, gpointer data);

/* Whether other RPCs to @server would gain if a search made way after a short while. */
gboolean hbr_scheduler_is_contended (HbrSession *session, const char *server);

/* Returns: what the latest probes of @server allow. Asking is what keeps them going. */
HbrHold hbr_scheduler_get_hold (HbrSession *session, const char *server);
