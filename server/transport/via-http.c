/* Thrift over HTTP: one call for each POST. A request is judged by its head, before its body is
 * kept, and nothing about its caller outlives it. */
#include "server/transport/connection.h"

#define THRIFT_TYPE "application/x-thrift"
#define TEXT_HEADERS "X-Content-Type-Options: nosniff\r\n"

static const char page[]
    = "This is hbridge, a Thrift gateway to Apache HBase.\n"
      "Point a Thrift1 or Thrift2 client at this port: framed, unframed or HTTP POST; binary or "
      "compact.\n";

typedef struct HbrHttpCall
{
  HbrHttpRequest *request;
  HbrAdmission admission;
  char *headers; /* (nullable): for the response */

  /* Unless 0, the answer is @verdict, and the body is read only to keep the connection. */
  enum http_status status;
  char *verdict;
} HbrHttpCall;

gsize
hbr_http_call_count_bytes (const HbrHttpCall *call)
{
  return call->request->body.length + call->request->headers->len + call->request->target->len;
}

void
hbr_http_call_free (HbrHttpCall *call)
{
  hbr_http_request_free (call->request);
  hbr_admission_clear (&call->admission);
  g_free (call->headers);
  g_free (call->verdict);
  g_free (call);
}

static void
begin_response (HbrConnection *connection, enum http_status status, const char *content_type)
{
  HbrHttpCall *call = connection->http;

  if (!call->request->keep_alive || connection->crowd->draining)
    connection->closing = TRUE;
  connection->reply_offset = hbr_http_begin_response (
      &connection->exchange.reply,
      &(HbrHttpResponse){ status, content_type, call->headers, !connection->closing });
}

static void
send_response (HbrConnection *connection)
{
  HbrBuffer *reply = &connection->exchange.reply;

  hbr_http_end_response (reply, connection->reply_offset);
  if (connection->http->request->method == HTTP_HEAD)
    reply->length = connection->reply_offset;
  hbr_connection_send (connection);
  g_clear_pointer (&connection->http, hbr_http_call_free);
}

static void
judge (HbrHttpCall *call, enum http_status status, const char *verdict)
{
  g_free (call->verdict);
  call->status = status;
  call->verdict = g_strdup (verdict);
}

/* A Thrift client shows an exception, but at best the number of a status. So a Thrift call gets
 * one, under 200, unless the status is HTTP's way to ask for credentials or to reject them. */
static void
send_verdict (HbrConnection *connection)
{
  HbrHttpCall *call = connection->http;
  HbrSlice body = hbr_buffer_view (&call->request->body);
  HbrBuffer *reply = &connection->exchange.reply;
  HbrMessage message;

  if (call->request->method == HTTP_POST
      && hbr_read_message_header (body, &message) == HBR_GUARD_COMPLETE)
    {
      g_autoptr (GError) error
          = g_error_new_literal (HBR_WIRE_ERROR, HBR_WIRE_ERROR_PROTOCOL, call->verdict);
      gboolean about_access
          = call->status == HTTP_STATUS_UNAUTHORIZED || call->status == HTTP_STATUS_FORBIDDEN;

      begin_response (connection, about_access ? call->status : HTTP_STATUS_OK, THRIFT_TYPE);
      hbr_exchange_write_refusal (reply, body, &message, connection->refusal ?: error);
    }
  else
    {
      g_autofree char *headers = call->headers;

      call->headers = g_strconcat (TEXT_HEADERS, headers, NULL);
      begin_response (connection, call->status, "text/plain; charset=utf-8");
      hbr_buffer_append (reply, hbr_slice_from_text (call->verdict));
      if (!g_str_has_suffix (call->verdict, "\n"))
        hbr_buffer_append (reply, HBR_LITERAL ("\n"));
    }
  send_response (connection);
}

/* Answers before the request is whole, which ends the connection. */
static void
cut_short (HbrConnection *connection)
{
  connection->closing = TRUE;
  send_verdict (connection);
}

static void
serve (HbrConnection *connection)
{
  HbrHttpCall *call = connection->http;
  HbrExchange *exchange = &connection->exchange;
  g_autoptr (GError) error = NULL;

  exchange->request = hbr_buffer_view (&call->request->body);
  exchange->user = call->admission.user;
  if (call->status == 0 && !hbr_read_whole_message (exchange->request, &exchange->message, &error))
    {
      hbr_connection_log (connection, HBR_REFUSAL_MALFORMED, error->message);
      judge (call, HTTP_STATUS_BAD_REQUEST, error->message);
    }
  if (call->status != 0)
    {
      send_verdict (connection);
      return;
    }
  begin_response (connection, HTTP_STATUS_OK, THRIFT_TYPE);
  hbr_connection_serve (connection, send_response);
}

static void
answer_expectation (HbrConnection *connection)
{
  HbrHttpCall *call = connection->http;
  const char *expect = hbr_http_request_get_header (call->request, "Expect");

  if (expect == NULL || g_ascii_strcasecmp (expect, "100-continue") != 0)
    return;
  if (call->status != 0)
    {
      cut_short (connection);
      return;
    }
  hbr_buffer_append (&connection->exchange.reply, HBR_LITERAL ("HTTP/1.1 100 Continue\r\n\r\n"));
  hbr_connection_send (connection);
}

static void
admit (gpointer data)
{
  HbrConnection *connection = data;

  hbr_gate_admit_http (connection->crowd->gate, &connection->http->admission);
}

static void
on_admitted (HbrConnection *connection)
{
  HbrHttpCall *call = connection->http;
  const HbrAdmission *admission = &call->admission;

  if (admission->token != NULL)
    call->headers = g_strconcat ("WWW-Authenticate: Negotiate ", admission->token, "\r\n", NULL);
  else if (admission->unauthenticated)
    call->headers = g_strdup ("WWW-Authenticate: Negotiate\r\n");
  if (admission->error != NULL)
    judge (call, admission->unauthenticated ? HTTP_STATUS_UNAUTHORIZED : HTTP_STATUS_FORBIDDEN,
           admission->error->message);
  /* Many clients first try without credentials. */
  if (admission->error != NULL && (admission->authorization != NULL || !admission->unauthenticated))
    hbr_connection_log (connection, HBR_REFUSAL_DENIED, admission->error->message);
  answer_expectation (connection);
}

static void
check_size (HbrConnection *connection)
{
  HbrHttpCall *call = connection->http;
  gsize max_bytes = connection->framer.max_bytes;

  if (call->status != 0
      || MAX (call->request->declared_length, call->request->body.length) <= max_bytes)
    return;

  g_autoptr (GError) error = hbr_error_new_oversized (max_bytes);
  hbr_connection_refuse (connection, HBR_REFUSAL_MALFORMED, "%s", error->message);
  judge (call, HTTP_STATUS_PAYLOAD_TOO_LARGE, error->message);
}

static void
on_head (HbrConnection *connection)
{
  HbrHttpCall *call = connection->http;
  const HbrHttpRequest *request = call->request;

  call->admission = (HbrAdmission){
    .authorization = hbr_http_request_get_header (request, "Authorization"),
    .do_as = hbr_http_request_get_header (request, "doAs"),
    .under_tls = connection->tls != NULL,
    .user = connection->user,
  };
  check_size (connection);
  if (call->status != 0)
    ;
  else if (request->method == HTTP_GET || request->method == HTTP_HEAD)
    judge (call, HTTP_STATUS_OK, page);
  else if (request->method != HTTP_POST)
    {
      call->headers = g_strdup ("Allow: GET, HEAD, POST\r\n");
      judge (call, HTTP_STATUS_METHOD_NOT_ALLOWED, page);
    }
  /* Any page that a browser opens may POST to loopback, and with the user's Kerberos ticket. */
  else if (hbr_http_request_get_header (request, "Origin") != NULL)
    judge (call, HTTP_STATUS_FORBIDDEN, "web pages may not call HBase: drop the Origin header");
  else if (connection->crowd->gate->needs_kerberos || call->admission.do_as != NULL)
    {
      call->admission.address = hbr_stream_describe_peer (connection->stream);
      hbr_connection_offload (connection, admit, on_admitted);
      return;
    }
  answer_expectation (connection);
}

/* Returns: whether the request goes no further. */
static gboolean
apply_refusal (HbrConnection *connection, HbrHttpProgress progress)
{
  HbrHttpCall *call = connection->http;
  HbrMessage message;

  if (connection->refusal == NULL)
    return FALSE;
  if (call->status != HTTP_STATUS_PAYLOAD_TOO_LARGE)
    judge (call,
           connection->crowd->gate->tls != NULL && connection->tls == NULL
               ? HTTP_STATUS_BAD_REQUEST
               : HTTP_STATUS_SERVICE_UNAVAILABLE,
           connection->refusal->message);
  if (progress != HBR_HTTP_COMPLETE
      && hbr_read_message_header (hbr_buffer_view (&call->request->body), &message)
             == HBR_GUARD_NEEDS_MORE)
    return FALSE;
  cut_short (connection);
  return TRUE;
}

gboolean
hbr_step_http (HbrConnection *connection)
{
  HbrSlice input = hbr_stream_peek (connection->stream);
  g_autoptr (GError) error = NULL;
  gsize used;

  if (connection->http == NULL && input.length == 0)
    return FALSE;
  if (connection->http == NULL)
    {
      connection->http = g_new0 (HbrHttpCall, 1);
      connection->http->request = hbr_http_request_new ();
    }

  HbrHttpCall *call = connection->http;
  HbrHttpProgress progress = hbr_http_request_parse (call->request, input, &used, &error);
  hbr_stream_consume (connection->stream, used);
  if (progress == HBR_HTTP_BROKEN)
    {
      hbr_connection_log (connection, HBR_REFUSAL_MALFORMED, error->message);
      judge (call, (enum http_status)error->code, error->message);
      cut_short (connection);
      return TRUE;
    }
  check_size (connection);
  if (apply_refusal (connection, progress))
    return TRUE;
  if (call->status != 0)
    call->request->body.length = MIN (call->request->body.length, HBR_MAX_HEADER_BYTES);
  if (progress == HBR_HTTP_HEAD)
    on_head (connection);
  else if (progress == HBR_HTTP_COMPLETE)
    serve (connection);
  return progress != HBR_HTTP_NEEDS_MORE;
}
