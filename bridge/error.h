/* The bridge's errors. A message reads "ExceptionClass: cause", with HBase's own class names, and
 * holds no stack trace. */
#pragma once

#include <glib.h>

#define HBR_ERROR (hbr_error_quark ())
GQuark hbr_error_quark (void);

typedef enum
{
  /* Permanent, and nothing was changed. */
  HBR_ERROR_INVALID, /* bad input, found before anything was sent */
  HBR_ERROR_REFUSED,
  HBR_ERROR_TABLE_NOT_FOUND,
  HBR_ERROR_TABLE_EXISTS,
  HBR_ERROR_UNKNOWN_SCANNER,

  /* Permanent, and a write may have been applied. */
  HBR_ERROR_FAILED,
  HBR_ERROR_OUTCOME_UNKNOWN,

  /* Nothing was changed, and the caller may try again: time or memory ran out. */
  HBR_ERROR_UNAVAILABLE,

  /* The bridge retries the rest by itself. */
  HBR_ERROR_NOT_SERVING, /* the server is unreachable, or does not hold the region */
  HBR_ERROR_MOVED,
  HBR_ERROR_BUSY,
  HBR_ERROR_RESULT_TOO_LARGE, /* for one reply; the next has room */
  HBR_ERROR_SCANNER_RESET,
  HBR_ERROR_LOST, /* no usable answer came, so a write may have been applied */
} HbrError;

/* Whether the same call, sent again, is safe and might succeed. */
gboolean hbr_error_can_retry (const GError *error);

/* Sets HBR_ERROR_INVALID, as an IllegalArgumentException. Returns: FALSE. */
gboolean hbr_error_set_invalid (GError **error, const char *format, ...) G_GNUC_PRINTF (2, 3);
