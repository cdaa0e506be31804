#include "bridge/admin/visit.h"

/* A region server has 20 handlers for administration, which its master needs too. */
#define VISITS_PER_SERVER 4

typedef struct HbrTour
{
  GHashTable *queues; /* by server, the regions that are still to visit */
  guint n_visits;     /* in progress */
  GError *error;      /* (nullable): the first */
  HbrTask end;
  HbrVisitFunc visit;
  HbrDoneFunc callback;
  gpointer data;
} HbrTour;

static void
free_queue (gpointer queue)
{
  g_queue_free_full (queue, (GDestroyNotify)hbr_region_unref);
}

static void
finish (gpointer data)
{
  g_autofree HbrTour *tour = data;

  tour->callback (tour->error, tour->data);
  g_hash_table_unref (tour->queues);
  g_clear_error (&tour->error);
}

static void
start_visit (HbrTour *tour, const HbrCaller *caller, GQueue *queue)
{
  if (tour->error != NULL || g_queue_is_empty (queue))
    return;

  HbrVisit *visit = g_new (HbrVisit, 1);
  *visit
      = (HbrVisit){ *caller, g_queue_pop_head (queue), hbr_poll_start (), tour->data, tour, queue };
  visit->caller.deadline_us = 0;
  visit->caller.client = NULL;
  tour->n_visits++;
  tour->visit (visit);
}

void
hbr_visit_end (HbrVisit *visit, const GError *error)
{
  HbrTour *tour = visit->tour;

  if (error != NULL && tour->error == NULL)
    tour->error = g_error_copy (error);
  start_visit (tour, &visit->caller, visit->queue);
  hbr_region_unref (visit->region);
  g_free (visit);
  if (--tour->n_visits == 0)
    finish (tour);
}

void
hbr_visit_end_allowing_close (HbrVisit *visit, const GError *error)
{
  gboolean has_closed = error != NULL
                        && (error->code == HBR_ERROR_MOVED
                            || g_str_equal (hbr_error_get_details (error)->class_name,
                                            "NotServingRegionException"));

  hbr_visit_end (visit, has_closed ? NULL : error);
}

static GHashTable *
queue_by_server (const GPtrArray *regions)
{
  GHashTable *queues = g_hash_table_new_full (NULL, NULL, NULL, free_queue);

  for (guint i = 0; i < regions->len; i++)
    {
      HbrRegion *region = regions->pdata[i];

      if (!hbr_region_is_open (region))
        continue;
      if (!g_hash_table_contains (queues, region->server))
        g_hash_table_insert (queues, (gpointer)region->server, g_queue_new ());
      g_queue_push_tail (g_hash_table_lookup (queues, region->server), hbr_region_ref (region));
    }
  return queues;
}

void
hbr_visit_regions (const HbrCaller *caller, const GPtrArray *regions, HbrVisitFunc visit,
                   HbrDoneFunc callback, gpointer data)
{
  HbrTour *tour = g_new (HbrTour, 1);
  GHashTableIter iter;
  gpointer queue;

  *tour = (HbrTour){
    .queues = queue_by_server (regions), .visit = visit, .callback = callback, .data = data
  };
  g_hash_table_iter_init (&iter, tour->queues);
  while (g_hash_table_iter_next (&iter, NULL, &queue))
    for (guint i = 0; i < VISITS_PER_SERVER; i++)
      start_visit (tour, caller, queue);
  if (tour->n_visits == 0)
    hbr_task_defer (&tour->end, caller->session->loop, finish, tour);
}
