/* One client's connection, for the files that speak each transport.
 *
 *   opening -+-> TLS -> opening
 *            +-> SASL -> opening
 *            +-> socket (framed or not)
 *            '-> HTTP
 *
 * The current step runs whenever the connection is neither busy nor waiting for a reply to drain,
 * so a client has one call in progress and is answered in order. */
#pragma once

#include "common/stream/stream.h"
#include "server/exchange.h"
#include "server/transport/crowd.h"
#include "server/transport/framing.h"
#include "server/transport/http.h"

typedef struct HbrConnection HbrConnection;

/* Returns: FALSE if it needs more input. */
typedef gboolean (*HbrStep) (HbrConnection *connection);

/* Runs on the loop, unless the client has gone. */
typedef void (*HbrContinuation) (HbrConnection *connection);

struct HbrConnection
{
  HbrExchange exchange;
  HbrBuffer request;  /* owns exchange.request */
  gsize reply_offset; /* what comes before is the transport's header */

  HbrCrowd *crowd;
  GList link;
  HbrStream *stream; /* NULL if it broke while busy */
  HbrStep step;
  HbrContinuation after_busy; /* set while a call or a helper thread is using the connection */
  gboolean turned_away;
  gboolean input_ended;
  gboolean closing;       /* after what has been sent */
  gint64 linger_until_us; /* 0 until our side is finished */
  HbrTask deadline;
  HbrHolder holder;

  /* Why the next call is the last and will not be served. Each transport says so in its own way,
   * as soon as it can. */
  GError *refusal;

  HbrLayer *tls; /* (nullable): the stream's */
  gboolean under_sasl;
  const char *user; /* (nullable): interned; by a client certificate or by SASL */

  HbrFramer framer;
  struct HbrHttpCall *http;
  struct HbrNegotiation *negotiation;
};

gboolean hbr_step_opening (HbrConnection *connection);
gboolean hbr_step_socket (HbrConnection *connection);
gboolean hbr_step_http (HbrConnection *connection);
gboolean hbr_step_sasl (HbrConnection *connection);

gsize hbr_http_call_count_bytes (const struct HbrHttpCall *call);
void hbr_http_call_free (struct HbrHttpCall *call);
void hbr_negotiation_free (struct HbrNegotiation *negotiation);

/* Takes over @tls. */
void hbr_connection_start_tls (HbrConnection *connection, HbrLayer *tls);

/* Hands the exchange to the services. */
void hbr_connection_serve (HbrConnection *connection, HbrContinuation send_reply);

/* Runs @work, which gets the connection, on a helper thread. */
void hbr_connection_offload (HbrConnection *connection, HbrFunc work, HbrContinuation then);

/* Sends exchange.reply. */
void hbr_connection_send (HbrConnection *connection);

/* The kinds of refusal, each with its own share of the log. */
typedef enum
{
  HBR_REFUSAL_MALFORMED,
  HBR_REFUSAL_LIMIT,
  HBR_REFUSAL_NO_TLS_HERE,
  HBR_REFUSAL_NO_SASL_HERE,
  HBR_REFUSAL_NEEDS_TLS,
  HBR_REFUSAL_NEEDS_KERBEROS,
  HBR_REFUSAL_DENIED,
  HBR_N_REFUSALS
} HbrRefusal;

void hbr_connection_log (const HbrConnection *connection, HbrRefusal kind, const char *reason);

/* Logs and sets the refusal, unless there is one already. */
void hbr_connection_refuse (HbrConnection *connection, HbrRefusal kind, const char *format, ...)
    G_GNUC_PRINTF (3, 4);
