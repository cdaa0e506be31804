/* The pauses between questions about work that HBase has not finished. */
#pragma once

#include "bridge/base/session.h"

typedef struct
{
  gint64 started_us;
  HbrTask pause;
} HbrPoll;

/* Returns: a poll of work that starts now. */
static inline HbrPoll
hbr_poll_start (void)
{
  return (HbrPoll){ .started_us = g_get_monotonic_time () };
}

/* Runs @ask after a pause. Returns: FALSE, with @error, once HBR_MAX_CHANGE_MINUTES have passed. */
gboolean hbr_poll_again (HbrPoll *poll, HbrSession *session, HbrFunc ask, gpointer data,
                         GError **error);
