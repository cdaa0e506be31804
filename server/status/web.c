#include "server/status/web.h"

#include "common/stream/acceptor.h"
#include "common/stream/stream.h"
#include "server/http/rebinding.h"

#define MAX_PEERS 256
#define PEER_TIMEOUT_US (10 * HBR_SECONDS)

/* With trusted types required, a browser refuses to turn any string into markup. */
#define HEADERS                                                                                    \
  "Allow: GET, HEAD\r\n"                                                                           \
  "Cache-Control: no-store\r\n"                                                                    \
  "X-Content-Type-Options: nosniff\r\n"                                                            \
  "Content-Security-Policy: default-src 'none'; connect-src 'self'; img-src data:; "               \
  "script-src 'unsafe-inline'; style-src 'unsafe-inline'; require-trusted-types-for 'script'\r\n"

struct HbrWeb
{
  HbrLoop *loop;
  HbrAcceptor *acceptor;
  const char *loopback_host; /* NULL unless it is bound to loopback */
  HbrWebFunc callback;
  gpointer data;
  GQueue peers; /* oldest first */
};

typedef enum
{
  READING,
  WAITING,
  ANSWERED,
} Phase;

typedef struct
{
  HbrWeb *web;
  GList link;
  HbrStream *stream;
  HbrHttpRequest *request;
  Phase phase;
  gboolean input_ended;
  HbrTask deadline;
} Peer;

static void
hang_up (gpointer data)
{
  Peer *peer = data;

  g_queue_unlink (&peer->web->peers, &peer->link);
  hbr_task_cancel (&peer->deadline);
  hbr_stream_free (peer->stream);
  hbr_http_request_free (peer->request);
  g_free (peer);
}

static void
hang_up_if_done (gpointer data)
{
  Peer *peer = data;

  if (peer->input_ended && peer->phase != WAITING && hbr_stream_count_output (peer->stream) == 0)
    hang_up (peer);
}

static gboolean
make_page (const Peer *peer, const GError *problem, HbrWebPage *page)
{
  const HbrHttpRequest *request = peer->request;

  if (problem != NULL)
    {
      page->status = (HbrHttpStatus)problem->code;
      g_string_printf (page->body, "%s\n", problem->message);
      return TRUE;
    }
  if (hbr_http_request_may_be_rebound (request, peer->web->loopback_host))
    {
      page->status = HBR_HTTP_FORBIDDEN;
      g_string_assign (page->body, HBR_REBINDING_REFUSAL "\n");
      return TRUE;
    }
  if (!g_str_equal (request->method, "GET") && !g_str_equal (request->method, "HEAD"))
    {
      page->status = HBR_HTTP_METHOD_NOT_ALLOWED;
      g_string_assign (page->body, "This is hbridge's status port; Thrift is served on --port.\n");
      return TRUE;
    }

  g_autofree char *path = g_strndup (request->target->str, strcspn (request->target->str, "?"));
  return peer->web->callback (path, page, peer->web->data);
}

static void
answer (Peer *peer, const GError *problem)
{
  g_autoptr (GString) body = g_string_new (NULL);
  g_auto (HbrBuffer) out = { 0 };
  HbrWebPage page = { HBR_HTTP_OK, "text/plain; charset=utf-8", body };

  peer->phase = make_page (peer, problem, &page) ? ANSWERED : WAITING;
  if (peer->phase == WAITING)
    return;

  HbrHttpHead head
      = { .status = page.status, .content_type = page.content_type, .headers = HEADERS };
  gsize start = hbr_http_begin_body (&out, HEADERS);
  hbr_buffer_append (&out, hbr_slice (body->str, body->len));
  hbr_stream_send_from (peer->stream, &out,
                        hbr_http_frame_response (&out, start, peer->request, &head));
  hbr_stream_finish (peer->stream);
  hang_up_if_done (peer);
}

/* The head is all that we need, and whatever follows it is dropped. */
static void
on_input (gpointer data)
{
  Peer *peer = data;
  HbrSlice input = hbr_stream_peek (peer->stream);
  g_autoptr (GError) error = NULL;
  gsize used;
  gboolean has_head
      = peer->phase == READING
        && hbr_http_request_parse (peer->request, input, &used, &error) != HBR_HTTP_NEEDS_MORE;

  hbr_stream_consume (peer->stream, input.length);
  if (has_head)
    answer (peer, error);
}

static void
on_end (const GError *error, gpointer data)
{
  Peer *peer = data;

  peer->input_ended = TRUE;
  if (error != NULL)
    hang_up (peer);
  else
    hang_up_if_done (peer);
}

/* The oldest peer makes room, so that idle sockets cannot shut out a health check. */
static void
on_accept (int fd, gpointer data)
{
  static const HbrStreamHandler handler
      = { .on_input = on_input, .on_end = on_end, .on_drained = hang_up_if_done };
  HbrWeb *web = data;
  Peer *peer = g_new (Peer, 1);

  if (web->peers.length >= MAX_PEERS)
    hang_up (g_queue_peek_head (&web->peers));
  *peer = (Peer){
    .web = web,
    .link.data = peer,
    .stream = hbr_stream_new (web->loop, fd),
    .request = hbr_http_request_new (),
  };
  g_queue_push_tail_link (&web->peers, &peer->link);
  hbr_task_schedule (&peer->deadline, web->loop, g_get_monotonic_time () + PEER_TIMEOUT_US, hang_up,
                     peer);
  hbr_stream_set_handler (peer->stream, &handler, peer);
}

HbrWeb *
hbr_web_new (HbrLoop *loop, const char *host, guint port, HbrWebFunc callback, gpointer data,
             GError **error)
{
  g_autofree HbrWeb *web = g_new (HbrWeb, 1);

  *web = (HbrWeb){ .loop = loop,
                   .loopback_host = hbr_host_is_loopback (host) ? host : NULL,
                   .callback = callback,
                   .data = data };
  web->acceptor = hbr_acceptor_new (loop, host, port, on_accept, web, error);
  return web->acceptor != NULL ? g_steal_pointer (&web) : NULL;
}

void
hbr_web_free (HbrWeb *web)
{
  hbr_acceptor_free (web->acceptor);
  while (!g_queue_is_empty (&web->peers))
    hang_up (g_queue_peek_head (&web->peers));
  g_free (web);
}

void
hbr_web_ask_again (HbrWeb *web)
{
  for (GList *link = web->peers.head; link != NULL;)
    {
      Peer *peer = link->data;

      link = link->next;
      if (peer->phase == WAITING)
        answer (peer, NULL);
    }
}
