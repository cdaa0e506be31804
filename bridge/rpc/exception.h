/* Turns HBase's exceptions into errors whose code says what to do next. */
#pragma once

#include "bridge/error.h"
#include "common/slice.h"

/* @class_name is Java's, with its package. @text is a stack trace or a bare message. */
GError *hbr_error_from_exception (const char *class_name, HbrSlice text);

/* Whether the bridge should try again, given time. */
gboolean hbr_error_is_transient (const GError *error);

gboolean hbr_error_may_have_applied (const GError *error);

/* Returns: (nullable): the interned address that HBR_ERROR_MOVED points to. */
const char *hbr_error_get_new_server (const GError *error);

/* Returns: how long a quota told us to wait, or 0. */
gint64 hbr_error_get_wait_us (const GError *error);

/* Appends " (table 't', row 'r')". @row may be absent. */
void hbr_error_add_context (GError *error, HbrSlice table, HbrSlice row);
