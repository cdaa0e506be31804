#include "server/status/web.h"

#include "common/stream/acceptor.h"
#include "common/stream/stream.h"

#define MAX_VISITORS 256
#define VISIT_US (10 * HBR_SECONDS)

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
  HbrWebFunc callback;
  gpointer data;
  GQueue visitors; /* oldest first */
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
} Visitor;

static void
hang_up (gpointer data)
{
  Visitor *visitor = data;

  g_queue_unlink (&visitor->web->visitors, &visitor->link);
  hbr_task_cancel (&visitor->deadline);
  hbr_stream_free (visitor->stream);
  hbr_http_request_free (visitor->request);
  g_free (visitor);
}

static void
hang_up_if_done (gpointer data)
{
  Visitor *visitor = data;

  if (visitor->input_ended && visitor->phase != WAITING
      && hbr_stream_count_output (visitor->stream) == 0)
    hang_up (visitor);
}

static gboolean
make_page (const Visitor *visitor, const GError *problem, HbrWebPage *page)
{
  const HbrHttpRequest *request = visitor->request;

  if (problem != NULL)
    {
      page->status = (enum http_status)problem->code;
      g_string_printf (page->body, "%s\n", problem->message);
      return TRUE;
    }
  if (request->method != HTTP_GET && request->method != HTTP_HEAD)
    {
      page->status = HTTP_STATUS_METHOD_NOT_ALLOWED;
      g_string_assign (page->body, "This is hbridge's status port; Thrift is served on --port.\n");
      return TRUE;
    }

  g_autofree char *path = g_strndup (request->target->str, strcspn (request->target->str, "?"));
  return visitor->web->callback (path, page, visitor->web->data);
}

static void
answer (Visitor *visitor, const GError *problem)
{
  g_autoptr (GString) body = g_string_new (NULL);
  g_auto (HbrBuffer) out = { 0 };
  HbrWebPage page = { HTTP_STATUS_OK, "text/plain; charset=utf-8", body };

  visitor->phase = make_page (visitor, problem, &page) ? ANSWERED : WAITING;
  if (visitor->phase == WAITING)
    return;

  HbrHttpResponse response
      = { .status = page.status, .content_type = page.content_type, .headers = HEADERS };
  hbr_http_write_response (&out, visitor->request, &response, hbr_slice (body->str, body->len));
  hbr_stream_send (visitor->stream, &out);
  hbr_stream_finish (visitor->stream);
  hang_up_if_done (visitor);
}

/* The head is all that we need, and whatever follows it is dropped. */
static void
on_input (gpointer data)
{
  Visitor *visitor = data;
  HbrSlice input = hbr_stream_peek (visitor->stream);
  g_autoptr (GError) error = NULL;
  gsize used;
  gboolean has_head
      = visitor->phase == READING
        && hbr_http_request_parse (visitor->request, input, &used, &error) != HBR_HTTP_NEEDS_MORE;

  hbr_stream_consume (visitor->stream, input.length);
  if (has_head)
    answer (visitor, error);
}

static void
on_end (const GError *error, gpointer data)
{
  Visitor *visitor = data;

  visitor->input_ended = TRUE;
  if (error != NULL)
    hang_up (visitor);
  else
    hang_up_if_done (visitor);
}

/* The oldest visitor makes room, so that idle sockets cannot shut out a health check. */
static void
on_accept (int fd, gpointer data)
{
  static const HbrStreamHandler handler
      = { .on_input = on_input, .on_end = on_end, .on_drained = hang_up_if_done };
  HbrWeb *web = data;
  Visitor *visitor = g_new (Visitor, 1);

  if (web->visitors.length >= MAX_VISITORS)
    hang_up (g_queue_peek_head (&web->visitors));
  *visitor = (Visitor){
    .web = web,
    .link.data = visitor,
    .stream = hbr_stream_new (web->loop, fd),
    .request = hbr_http_request_new (),
  };
  g_queue_push_tail_link (&web->visitors, &visitor->link);
  hbr_task_schedule (&visitor->deadline, web->loop, g_get_monotonic_time () + VISIT_US, hang_up,
                     visitor);
  hbr_stream_set_handler (visitor->stream, &handler, visitor);
}

HbrWeb *
hbr_web_new (HbrLoop *loop, const char *host, guint port, HbrWebFunc callback, gpointer data,
             GError **error)
{
  g_autofree HbrWeb *web = g_new (HbrWeb, 1);

  *web = (HbrWeb){ .loop = loop, .callback = callback, .data = data };
  web->acceptor = hbr_acceptor_new (loop, host, port, on_accept, web, error);
  return web->acceptor != NULL ? g_steal_pointer (&web) : NULL;
}

void
hbr_web_free (HbrWeb *web)
{
  hbr_acceptor_free (web->acceptor);
  while (!g_queue_is_empty (&web->visitors))
    hang_up (g_queue_peek_head (&web->visitors));
  g_free (web);
}

void
hbr_web_ask_again (HbrWeb *web)
{
  for (GList *link = web->visitors.head; link != NULL;)
    {
      Visitor *visitor = link->data;

      link = link->next;
      if (visitor->phase == WAITING)
        answer (visitor, NULL);
    }
}
