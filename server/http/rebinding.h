/* DNS rebinding: a web page points its own host name at 127.0.0.1, and its reader's browser then
 * lets it read a port that is bound to loopback. Only the Host header gives it away. */
#pragma once

#include "server/http/request.h"

#define HBR_REBINDING_REFUSAL                                                                      \
  "this port is bound to loopback, so a browser must call it localhost or use its address: under " \
  "another host name, any web page could read it (DNS rebinding)"

/* Whether @request came straight from a browser, under a host name that a web page could own.
 * @bound is the loopback name or address that its port is bound to, or NULL if that is not
 * loopback. */
gboolean hbr_http_request_may_be_rebound (const HbrHttpRequest *request, const char *bound);
