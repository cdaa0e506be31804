/* HTTP/1.1 requests and responses, without I/O. */
#pragma once

#include "common/buffer.h"

#include <http_parser.h>

/* The codes are HTTP's statuses. */
#define HBR_HTTP_ERROR (hbr_http_error_quark ())
GQuark hbr_http_error_quark (void);

/* One request. Read the fields once its head is whole. */
typedef struct
{
  enum http_method method;
  GString *target;
  gboolean keep_alive;
  guint64 declared_length; /* 0 if chunked */
  HbrBuffer body;          /* so far; whoever feeds the parser limits it */

  /* private */
  http_parser parser;
  GString *headers; /* name, NUL, value, NUL, ... */
  gboolean in_value;
  gboolean has_head;
  gboolean complete;
} HbrHttpRequest;

HbrHttpRequest *hbr_http_request_new (void);
void hbr_http_request_free (HbrHttpRequest *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (HbrHttpRequest, hbr_http_request_free)

typedef enum
{
  HBR_HTTP_NEEDS_MORE,
  HBR_HTTP_HEAD,     /* the head has just become whole: call again, even with no input */
  HBR_HTTP_COMPLETE, /* what follows needs a new request */
  HBR_HTTP_BROKEN,
} HbrHttpProgress;

/* Reads on from the start of @input, and sets @used to how much of it was taken. */
HbrHttpProgress hbr_http_request_parse (HbrHttpRequest *request, HbrSlice input, gsize *used,
                                        GError **error);

/* Returns: (transfer none) (nullable): the first header of this name, in any case. */
const char *hbr_http_request_get_header (const HbrHttpRequest *request, const char *name);

typedef struct
{
  enum http_status status;
  const char *content_type;
  const char *headers; /* (nullable): further lines, each ending in CRLF */
  gboolean keep_alive;
} HbrHttpResponse;

/* Appends a head. Append the body, then pass the result to hbr_http_end_response (). */
gsize hbr_http_begin_response (HbrBuffer *out, const HbrHttpResponse *response);
void hbr_http_end_response (HbrBuffer *out, gsize body_offset);

/* Appends a whole response, without its body if @request is a HEAD. */
void hbr_http_write_response (HbrBuffer *out, const HbrHttpRequest *request,
                              const HbrHttpResponse *response, HbrSlice body);
