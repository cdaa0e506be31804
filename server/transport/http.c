#include "server/transport/http.h"

/* The length is filled in after the body is written, so it has a fixed width. */
#define LENGTH_BLANK "          "
#define HEAD_END "\r\n\r\n"

G_DEFINE_QUARK (hbr_http_error, hbr_http_error)

static int
on_target (http_parser *parser, const char *text, size_t length)
{
  HbrHttpRequest *request = parser->data;

  g_string_append_len (request->target, text, (gssize)length);
  return 0;
}

/* Names and values arrive in pieces. Trailers are dropped: they come after the checks. */
static int
add_to_headers (HbrHttpRequest *request, gboolean in_value, const char *text, size_t length)
{
  GString *headers = request->headers;

  if (request->has_head)
    return 0;
  if (in_value != request->in_value)
    {
      while (headers->len > 0 && g_ascii_isspace (headers->str[headers->len - 1]))
        g_string_truncate (headers, headers->len - 1);
      g_string_append_c (headers, '\0');
    }
  request->in_value = in_value;
  g_string_append_len (headers, text, (gssize)length);
  return memchr (text, '\0', length) != NULL;
}

static int
on_header_name (http_parser *parser, const char *text, size_t length)
{
  return add_to_headers (parser->data, FALSE, text, length);
}

static int
on_header_value (http_parser *parser, const char *text, size_t length)
{
  return add_to_headers (parser->data, TRUE, text, length);
}

static int
on_head (http_parser *parser)
{
  HbrHttpRequest *request = parser->data;

  add_to_headers (request, FALSE, "", 0);
  request->has_head = TRUE;
  request->method = parser->method;
  request->keep_alive = http_should_keep_alive (parser);
  request->declared_length = parser->flags & F_CONTENTLENGTH ? parser->content_length : 0;
  /* An offer to change protocol is declined by ignoring it. */
  parser->upgrade = 0;
  http_parser_pause (parser, TRUE);
  return 0;
}

static int
on_body (http_parser *parser, const char *bytes, size_t length)
{
  HbrHttpRequest *request = parser->data;

  hbr_buffer_append (&request->body, hbr_slice (bytes, length));
  return 0;
}

static int
on_complete (http_parser *parser)
{
  HbrHttpRequest *request = parser->data;

  request->complete = TRUE;
  http_parser_pause (parser, TRUE);
  return 0;
}

HbrHttpRequest *
hbr_http_request_new (void)
{
  HbrHttpRequest *request = g_new0 (HbrHttpRequest, 1);

  request->parser.data = request;
  http_parser_init (&request->parser, HTTP_REQUEST);
  request->target = g_string_new (NULL);
  request->headers = g_string_sized_new (255);
  return request;
}

void
hbr_http_request_free (HbrHttpRequest *request)
{
  g_string_free (request->target, TRUE);
  g_string_free (request->headers, TRUE);
  hbr_buffer_clear (&request->body);
  g_free (request);
}

HbrHttpProgress
hbr_http_request_parse (HbrHttpRequest *request, HbrSlice input, gsize *used, GError **error)
{
  static const http_parser_settings callbacks = { .on_url = on_target,
                                                  .on_header_field = on_header_name,
                                                  .on_header_value = on_header_value,
                                                  .on_headers_complete = on_head,
                                                  .on_body = on_body,
                                                  .on_message_complete = on_complete };
  http_parser *parser = &request->parser;

  *used = 0;
  if (input.length == 0) /* which the parser would take for the end of the stream */
    return HBR_HTTP_NEEDS_MORE;
  *used = http_parser_execute (parser, &callbacks, (const char *)input.data, input.length);
  switch (HTTP_PARSER_ERRNO (parser))
    {
    case HPE_OK:
      return HBR_HTTP_NEEDS_MORE;
    case HPE_PAUSED:
      http_parser_pause (parser, FALSE);
      return request->complete ? HBR_HTTP_COMPLETE : HBR_HTTP_HEAD;
    case HPE_HEADER_OVERFLOW:
      g_set_error (error, HBR_HTTP_ERROR, HTTP_STATUS_REQUEST_HEADER_FIELDS_TOO_LARGE,
                   "the HTTP headers are longer than %d bytes", HTTP_MAX_HEADER_SIZE);
      return HBR_HTTP_BROKEN;
    default:
      g_set_error (error, HBR_HTTP_ERROR, HTTP_STATUS_BAD_REQUEST, "malformed HTTP: %s",
                   http_errno_description (HTTP_PARSER_ERRNO (parser)));
      return HBR_HTTP_BROKEN;
    }
}

const char *
hbr_http_request_get_header (const HbrHttpRequest *request, const char *name)
{
  const char *end = request->headers->str + request->headers->len;

  for (const char *at = request->headers->str; at < end;)
    {
      const char *value = at + strlen (at) + 1;

      if (value >= end)
        break;
      if (g_ascii_strcasecmp (at, name) == 0)
        return value;
      at = value + strlen (value) + 1;
    }
  return NULL;
}

/* Writes @number so that it ends at @end. */
static void
fill_in (guint8 *end, gsize number)
{
  do
    *--end = (guint8)('0' + number % 10);
  while ((number /= 10) > 0);
}

gsize
hbr_http_begin_response (HbrBuffer *out, const HbrHttpResponse *response)
{
  const char *const parts[] = {
    " ",
    http_status_str (response->status),
    "\r\nContent-Type: ",
    response->content_type,
    response->keep_alive ? "\r\nConnection: keep-alive\r\n" : "\r\nConnection: close\r\n",
    response->headers,
    ("Content-Length: " LENGTH_BLANK HEAD_END),
  };

  hbr_buffer_append (out, HBR_LITERAL ("HTTP/1.1 000"));
  fill_in (out->data + out->length, response->status);
  for (gsize i = 0; i < G_N_ELEMENTS (parts); i++)
    hbr_buffer_append (out, hbr_slice_from_text (parts[i]));
  return out->length;
}

void
hbr_http_end_response (HbrBuffer *out, gsize body_offset)
{
  fill_in (out->data + body_offset - strlen (HEAD_END), out->length - body_offset);
}

void
hbr_http_write_response (HbrBuffer *out, const HbrHttpRequest *request,
                         const HbrHttpResponse *response, HbrSlice body)
{
  gsize body_offset = hbr_http_begin_response (out, response);

  hbr_buffer_append (out, body);
  hbr_http_end_response (out, body_offset);
  if (request->has_head && request->method == HTTP_HEAD)
    out->length = body_offset;
}
