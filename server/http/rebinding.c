#include "server/http/rebinding.h"

static const char *
get_header (const HbrHttpRequest *request, const char *name)
{
  return hbr_http_request_get_header (request, name) ?: "";
}

static gboolean
has_header (const HbrHttpRequest *request, const char *name)
{
  return hbr_http_request_get_header (request, name) != NULL;
}

/* This must rest on what a page's script cannot hide. It can add X-Forwarded-For, avoid Origin and
 * Referer, and in some browsers change User-Agent. It cannot remove Accept-Language, nor touch
 * Connection, Via or a Sec- header.
 *
 * A proxy drops the browser's Connection header, and Apache's own has capitals. Sec-Fetch-Mode
 * comes from Node's fetch (), or from a browser that has checked the name with TLS. */
static gboolean
is_straight_from_browser (const HbrHttpRequest *request)
{
  return g_str_equal (get_header (request, "Connection"), "keep-alive")
         && (has_header (request, "Accept-Language")
             || g_str_has_prefix (get_header (request, "User-Agent"), "Mozilla/"))
         && !has_header (request, "Via") && !has_header (request, "Sec-Fetch-Mode");
}

gboolean
hbr_http_request_may_be_rebound (const HbrHttpRequest *request, const char *bound)
{
  if (bound == NULL || !is_straight_from_browser (request))
    return FALSE;

  const char *host = get_header (request, "Host");
  g_autofree char *name = g_ascii_strdown (host, (gssize)strcspn (host, ":"));

  /* An IPv6 address is in brackets. Browsers resolve the names under localhost by themselves. */
  return *name != '[' && !g_hostname_is_ip_address (name) && !g_str_equal (name, "localhost")
         && !g_str_has_suffix (name, ".localhost") && g_ascii_strcasecmp (name, bound) != 0;
}
