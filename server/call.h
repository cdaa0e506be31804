/* A call in progress, as a method's handler sees it. The handler ends it exactly once, now or
 * later, with one of the functions below; the call is gone afterwards. */
#pragma once

#include "bridge/bridge.h"
#include "common/arena.h"
#include "server/exchange.h"
#include "server/method.h"
#include "server/wire/writer.h"
#include "server/worker.h"

struct HbrCall
{
  const HbrMethod *method;
  HbrWorker *worker;
  HbrClient *client;
  const char *user;
  gpointer args;  /* the method's generated Args struct, if it has one */
  HbrArena arena; /* for whatever must last as long as the call */

  /* For the list of slow calls. */
  HbrSlice table;
  HbrSlice row;

  /* Private. */
  HbrExchange *exchange;
  HbrSlice name;
  HbrBatch *batch;
  HbrWriter writer;
  gint64 started_us;
  gboolean failed;
  HbrTask done;
};

/* Answers from the method's generated Result struct. Takes over @result. */
void hbr_call_reply (HbrCall *call, gpointer result);

/* Answers with the declared exception that suits @error. */
void hbr_call_fail (HbrCall *call, const GError *error);

/* Answers a void method: fails if @error is set. */
void hbr_call_finish (HbrCall *call, const GError *error);

void hbr_call_reply_bool (HbrCall *call, gboolean value);
void hbr_call_reply_i32 (HbrCall *call, gint32 value);

/* For replies that hold cells: write one value of @type to the writer, then end the reply. */
HbrWriter *hbr_call_begin_reply (HbrCall *call, ThriftType type);
void hbr_call_end_reply (HbrCall *call);
