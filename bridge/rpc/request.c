#include "bridge/rpc/request.h"

#include "bridge/client.h"
#include "bridge/retry.h"
#include "bridge/rpc/exception.h"
#include "bridge/rpc/link.h"

typedef struct
{
  HbrRpc rpc;
  gboolean to_master;
  gboolean changes;
  gboolean uncertain;
  HbrArena arena;
  HbrRetry retry;
  HbrTask task;
  HbrResponseFunc callback;
  gpointer data;
} Request;

static void attempt (gpointer data);

/* Returns: (transfer full) (nullable): the final error; NULL if there will be another attempt. */
static GError *
retry_or_fail (Request *request, const GError *error)
{
  if (!request->to_master
      && (error->code == HBR_ERROR_NOT_SERVING || error->code == HBR_ERROR_MOVED))
    return g_error_copy (error);
  if (request->to_master && hbr_error_is_transient (error))
    request->retry.client->master = NULL;
  request->uncertain |= request->changes && error->code == HBR_ERROR_LOST;
  if (hbr_retry_schedule (&request->retry, error, &request->task, attempt, request))
    return NULL;

  g_autoptr (GError) failure = hbr_retry_explain (&request->retry, error);
  if (!request->uncertain)
    return g_steal_pointer (&failure);
  return g_error_new (HBR_ERROR, HBR_ERROR_OUTCOME_UNKNOWN,
                      "%s; outcome unknown: the change may have been made", failure->message);
}

static void
on_reply (const HbrReply *reply, const GError *error, gpointer data)
{
  Request *request = data;
  g_autoptr (GError) failure = NULL;

  if (error != NULL && (failure = retry_or_fail (request, error)) == NULL)
    return;
  request->callback (reply != NULL ? reply->message : NULL, failure, request->data);
  hbr_arena_clear (&request->arena);
  g_free (request);
}

static void
send_to (const char *server, const GError *error, gpointer data)
{
  Request *request = data;

  if (error != NULL)
    {
      on_reply (NULL, error, request);
      return;
    }
  if (request->to_master)
    request->retry.client->master = server;
  request->rpc.to.server = server;
  request->rpc.frame.timeout_us = hbr_retry_get_timeout_us (&request->retry);
  hbr_link_call (request->retry.client, &request->rpc, on_reply, request);
}

static void
attempt (gpointer data)
{
  Request *request = data;
  HbrClient *client = request->retry.client;
  const char *server = request->to_master ? client->master : request->rpc.to.server;

  if (server != NULL)
    send_to (server, NULL, request);
  else
    hbr_client_discover (client, HBR_FACT_MASTER, send_to, request);
}

void
hbr_request_send (HbrClient *client, const HbrRequest *what, HbrResponseFunc callback,
                  gpointer data)
{
  Request *request = g_new (Request, 1);
  const ProtobufCMessage *message = what->message;

  *request = (Request){
    .rpc = { .to = what->to, .frame.method = what->method, .response_type = what->response_type },
    .to_master = what->to.server == NULL,
    .changes = what->changes,
    .retry = { .client = client, .deadline_us = what->deadline_us },
    .callback = callback,
    .data = data,
  };

  /* A deep copy, for the attempts to come. */
  request->rpc.frame.message = hbr_proto_unpack (&request->arena, message->descriptor,
                                                 hbr_proto_pack (&request->arena, message));
  attempt (request);
}
