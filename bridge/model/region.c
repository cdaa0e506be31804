#include "bridge/model/region.h"

#include "bridge/base/proto.h"
#include "bridge/model/table.h"

#include <base.pb-c.h>

#define MAX_REPLICAS 256

HbrRegion *
hbr_region_ref (HbrRegion *region)
{
  return g_atomic_rc_box_acquire (region);
}

static void
clear_region (gpointer data)
{
  HbrRegion *region = data;

  for (guint i = 0; i < region->n_secondaries; i++)
    hbr_region_unref (region->secondaries[i]);
  g_free (region->secondaries);
}

void
hbr_region_unref (HbrRegion *region)
{
  g_atomic_rc_box_release_full (region, clear_region);
}

/* Returns: a copy of @model that owns its keys. */
static HbrRegion *
copy_without_secondaries (const HbrRegion *model)
{
  HbrRegion *region
      = g_atomic_rc_box_alloc (sizeof *region + model->table.length + model->name.length
                               + model->start_key.length + model->end_key.length);
  HbrSlice *keys[] = { &region->table, &region->name, &region->start_key, &region->end_key };

  *region = *model;
  region->secondaries = NULL;
  region->n_secondaries = 0;
  hbr_slices_move (keys, G_N_ELEMENTS (keys), (guint8 *)(region + 1));
  return region;
}

HbrRegion *
hbr_region_new_meta (const char *server)
{
  g_autofree char *name
      = g_strdup_printf ("%.*s,,1", (int)HBR_META_TABLE.length, HBR_META_TABLE.data);

  return copy_without_secondaries (&(HbrRegion){ .table = HBR_META_TABLE,
                                                 .name = hbr_slice_from_text (name),
                                                 .id = 1,
                                                 .open = TRUE,
                                                 .server = server });
}

HbrRegion *
hbr_region_copy (const HbrRegion *region)
{
  HbrRegion *copy = copy_without_secondaries (region);

  copy->secondaries = g_new (HbrRegion *, region->n_secondaries);
  for (; copy->n_secondaries < region->n_secondaries; copy->n_secondaries++)
    copy->secondaries[copy->n_secondaries]
        = hbr_region_ref (region->secondaries[copy->n_secondaries]);
  return copy;
}

/* A secondary's columns are named like the primary's, with a suffix such as _0001. */
static HbrSlice
find_column (const HbrResult *row, const char *name, guint replica_id)
{
  char qualifier[32];
  HbrSlice cells = row->cells;
  HbrCell cell;

  g_snprintf (qualifier, sizeof qualifier, replica_id == 0 ? "%s" : "%s_%04X", name, replica_id);
  while (hbr_cells_next (&cells, &cell))
    if (hbr_slice_equal (cell.qualifier, hbr_slice_from_text (qualifier)))
      return cell.value;
  return HBR_NO_SLICE;
}

/* Returns: FALSE if the row has no such replica. */
static gboolean
read_assignment (const HbrResult *row, HbrRegion *region)
{
  HbrSlice server = find_column (row, "server", region->replica_id);
  HbrSlice start_code = find_column (row, "serverstartcode", region->replica_id);
  HbrSlice state = find_column (row, "state", region->replica_id);
  g_autofree char *address = hbr_slice_to_text (server);

  region->server = server.length > 0 ? g_intern_string (address) : NULL;
  region->server_start_code = start_code.length == 8 ? (gint64)hbr_load_u64 (start_code.data) : 0;
  region->open = region->server != NULL
                 && (state.length == 0 || hbr_slice_equal (state, HBR_LITERAL ("OPEN")));
  return server.data != NULL;
}

/* "table,start key,id_0001." and the MD5 of that, less its dot. */
static HbrSlice
name_secondary (HbrArena *arena, const HbrRegion *region)
{
  g_auto (HbrBuffer) name = { 0 };
  g_autofree char *id
      = g_strdup_printf (",%" G_GUINT64_FORMAT "_%04X", region->id, region->replica_id);

  hbr_buffer_append (&name, region->table);
  hbr_buffer_append (&name, HBR_LITERAL (","));
  hbr_buffer_append (&name, region->start_key);
  hbr_buffer_append (&name, hbr_slice_from_text (id));

  g_autofree char *digest = g_compute_checksum_for_data (G_CHECKSUM_MD5, name.data, name.length);
  g_autofree char *suffix = g_strconcat (".", digest, ".", NULL);
  hbr_buffer_append (&name, hbr_slice_from_text (suffix));
  return hbr_arena_copy (arena, hbr_buffer_view (&name));
}

HbrRegion *
hbr_region_new_from_meta (const HbrResult *row)
{
  g_auto (HbrArena) arena = { 0 };
  const Pb__RegionInfo *info = hbr_proto_unpack_stored (&arena, &pb__region_info__descriptor,
                                                        find_column (row, "regioninfo", 0));
  HbrSlice rest;

  if (info == NULL)
    return NULL;

  HbrRegion model = {
    .name = hbr_cells_get_row (row->cells),
    .start_key = hbr_proto_slice (info->start_key),
    .end_key = hbr_proto_slice (info->end_key),
    .id = info->region_id,
    .offline = info->offline,
    .split = info->split || hbr_slice_equal (find_column (row, "state", 0), HBR_LITERAL ("SPLIT")),
  };
  hbr_slice_split (model.name, ',', &model.table, &rest);
  read_assignment (row, &model);

  HbrRegion *region = copy_without_secondaries (&model);
  for (model.replica_id = 1; model.replica_id < MAX_REPLICAS && read_assignment (row, &model);
       model.replica_id++)
    {
      model.name = name_secondary (&arena, &model);
      region->secondaries = g_renew (HbrRegion *, region->secondaries, model.replica_id);
      region->secondaries[region->n_secondaries++] = copy_without_secondaries (&model);
    }
  return region;
}

HbrSlice
hbr_region_get_encoded_name (const HbrRegion *region)
{
  HbrSlice name = region->name;

  /* A name ends with the hash between two periods, except that of hbase:meta's region. */
  if (name.length > HBR_ENCODED_NAME_LENGTH && name.data[name.length - 1] == '.')
    return hbr_slice (name.data + name.length - 1 - HBR_ENCODED_NAME_LENGTH,
                      HBR_ENCODED_NAME_LENGTH);
  return hbr_slice_equal (name, HBR_LITERAL ("hbase:meta,,1")) ? HBR_LITERAL ("1588230740")
                                                               : HBR_LITERAL ("");
}

Pb__RegionSpecifier *
hbr_region_specify (const HbrRegion *region, HbrArena *arena)
{
  Pb__RegionSpecifier *specifier = hbr_proto_new (arena, &pb__region_specifier__descriptor);

  specifier->type = PB__REGION_SPECIFIER__REGION_SPECIFIER_TYPE__REGION_NAME;
  specifier->value = hbr_proto_bytes (region->name);
  return specifier;
}

gboolean
hbr_region_contains (const HbrRegion *region, HbrPlace place)
{
  gboolean is_last = region->end_key.length == 0;

  if (!place.before)
    return hbr_slice_compare (region->start_key, place.row) <= 0
           && (is_last || hbr_slice_compare (place.row, region->end_key) < 0);
  if (place.row.length == 0)
    return is_last;
  return hbr_slice_compare (region->start_key, place.row) < 0
         && (is_last || hbr_slice_compare (place.row, region->end_key) <= 0);
}

GPtrArray *
hbr_regions_with_replicas (const GPtrArray *regions)
{
  GPtrArray *all = g_ptr_array_new ();

  for (guint i = 0; i < regions->len; i++)
    {
      HbrRegion *region = regions->pdata[i];

      g_ptr_array_add (all, region);
      for (guint replica = 0; replica < region->n_secondaries; replica++)
        g_ptr_array_add (all, region->secondaries[replica]);
    }
  return all;
}
