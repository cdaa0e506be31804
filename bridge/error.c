#include "bridge/error.h"

#include "bridge/rpc/exception.h"

G_DEFINE_QUARK (hbr_error, hbr_error)

gboolean
hbr_error_can_retry (const GError *error)
{
  return g_error_matches (error, HBR_ERROR, HBR_ERROR_UNAVAILABLE)
         || hbr_error_is_transient (error);
}

gboolean
hbr_error_set_invalid (GError **error, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_propagate_prefixed_error (error,
                              g_error_new_valist (HBR_ERROR, HBR_ERROR_INVALID, format, arguments),
                              "IllegalArgumentException: ");
  va_end (arguments);
  return FALSE;
}
