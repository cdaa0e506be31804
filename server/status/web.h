/* A small read-only web server on one loop: GET and HEAD, one request for each connection. */
#pragma once

#include "common/loop.h"
#include "server/http/response.h"

typedef struct HbrWeb HbrWeb;

typedef struct
{
  HbrHttpStatus status;
  const char *content_type;
  GString *body;
} HbrWebPage;

/* Fills in @page, which starts as an empty 200 in plain text. Returns: FALSE to leave the peer
 * waiting until hbr_web_ask_again (). */
typedef gboolean (*HbrWebFunc) (const char *path, HbrWebPage *page, gpointer data);

/* Binds and listens. @host must outlive the server. @callback makes every page. */
HbrWeb *hbr_web_new (HbrLoop *loop, const char *host, guint port, HbrWebFunc callback,
                     gpointer data, GError **error);

/* Closes the port and every connection. */
void hbr_web_free (HbrWeb *web);

/* Calls the callback again for each peer that it left waiting. */
void hbr_web_ask_again (HbrWeb *web);
