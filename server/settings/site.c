#include "server/settings/site.h"

#include <errno.h>
#include <libxml/parser.h>
#include <unistd.h>

#include "server/settings/option.h"
#include "server/settings/variables.h"

#define MAX_FILES 100

G_DEFINE_AUTOPTR_CLEANUP_FUNC (xmlDoc, xmlFreeDoc)

struct HbrSite
{
  GHashTable *values;  /* trimmed, but not expanded */
  GHashTable *origins; /* "file:line" or "-D" */
  GHashTable *finals;
  GPtrArray *notes;
  guint n_files;
};

HbrSite *
hbr_site_new (GPtrArray *notes)
{
  HbrSite *site = g_new0 (HbrSite, 1);

  site->values = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  site->origins = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  site->finals = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  site->notes = notes;
  return site;
}

void
hbr_site_free (HbrSite *site)
{
  g_hash_table_unref (site->values);
  g_hash_table_unref (site->origins);
  g_hash_table_unref (site->finals);
  g_free (site);
}

static void
set_key (HbrSite *site, const char *key, const char *value, const char *origin)
{
  g_hash_table_insert (site->values, g_strdup (key), g_strstrip (g_strdup (value)));
  g_hash_table_insert (site->origins, g_strdup (key), g_strdup (origin));
}

static char *
take_text (xmlChar *text)
{
  char *copy = g_strdup ((const char *)text);

  xmlFree (text);
  return copy;
}

static gboolean
is_element (const xmlNode *node, const char *name)
{
  return node->type == XML_ELEMENT_NODE && g_str_equal ((const char *)node->name, name);
}

static const xmlNode *
find_last_child (const xmlNode *parent, const char *name)
{
  const xmlNode *child = parent->last;

  while (child != NULL && !is_element (child, name))
    child = child->prev;
  return child;
}

/* A property's parts may be elements or attributes. */
static char *
get_part (const xmlNode *property, const char *name)
{
  const xmlNode *child = find_last_child (property, name);

  return take_text (child != NULL ? xmlNodeGetContent (child)
                                  : xmlGetProp (property, (const xmlChar *)name));
}

static void
read_property (HbrSite *site, const xmlNode *property, const char *origin)
{
  g_autofree char *key = get_part (property, "name");
  g_autofree char *value = get_part (property, "value");
  g_autofree char *final = get_part (property, "final");

  if (key == NULL || value == NULL)
    g_ptr_array_add (site->notes, g_strdup_printf ("%s: ignoring a <property> without a <%s>",
                                                   origin, key == NULL ? "name" : "value"));
  if (key == NULL)
    return;

  g_strstrip (key);
  if (value != NULL && *value != '\0')
    {
      if (!g_hash_table_contains (site->finals, key))
        set_key (site, key, value, origin);
      else if (g_strcmp0 (g_strstrip (value), g_hash_table_lookup (site->values, key)) != 0)
        g_ptr_array_add (site->notes,
                         g_strdup_printf ("%s: ignoring %s, which is already final", origin, key));
    }
  if (final != NULL && g_str_equal (g_strstrip (final), "true"))
    g_hash_table_add (site->finals, g_steal_pointer (&key));
}

static gboolean read_nodes (HbrSite *site, const xmlNode *first, const char *path, GError **error);

/* Hadoop's reading of XInclude: a whole file, with the fallback only for a missing one. libxml2's
 * own would also fall back from a malformed file, and load the DTDs of included ones. */
static gboolean
read_include (HbrSite *site, const xmlNode *include, const char *path, GError **error)
{
  g_autofree char *href = take_text (xmlGetProp (include, (const xmlChar *)"href"));
  const xmlNode *fallback = find_last_child (include, "fallback");

  if (href == NULL)
    return hbr_option_refuse (error, "%s:%ld: <include> has no href", path, xmlGetLineNo (include));

  g_autofree char *relative_to = g_path_get_dirname (path);
  g_autofree char *target
      = g_uri_peek_scheme (href) != NULL ? g_filename_from_uri (href, NULL, NULL)
        : g_path_is_absolute (href)      ? g_strdup (href)
                                         : g_build_filename (relative_to, href, NULL);
  if (target == NULL)
    return hbr_option_refuse (error, "%s:%ld: only local files can be included; copy this one here",
                              path, xmlGetLineNo (include));
  if (access (target, F_OK) == 0 || errno != ENOENT)
    return hbr_site_read_file (site, target, error);
  if (fallback != NULL)
    return read_nodes (site, fallback->children, path, error);
  return hbr_option_refuse (error, "%s:%ld: the included file %s does not exist", path,
                            xmlGetLineNo (include), target);
}

static gboolean
read_nodes (HbrSite *site, const xmlNode *first, const char *path, GError **error)
{
  for (const xmlNode *node = first; node != NULL; node = node->next)
    {
      if (node->type != XML_ELEMENT_NODE)
        continue;

      g_autofree char *origin = g_strdup_printf ("%s:%ld", path, xmlGetLineNo (node));
      if (is_element (node, "property"))
        read_property (site, node, origin);
      else if (is_element (node, "name"))
        g_ptr_array_add (site->notes,
                         g_strdup_printf ("%s: ignoring a <name> outside a <property>", origin));
      else if (is_element (node, "include") ? !read_include (site, node, path, error)
                                            : !read_nodes (site, node->children, path, error))
        return FALSE;
    }
  return TRUE;
}

/* The first error is the cause; the others follow from it. */
static void
on_xml_error (void *data, const xmlError *problem)
{
  char **first = data;

  if (*first == NULL && problem->level >= XML_ERR_ERROR)
    *first = g_strchomp (g_strdelimit (
        g_strdup_printf ("%d: %s", MAX (problem->line, 1), problem->message), "\n", ' '));
}

gboolean
hbr_site_read_file (HbrSite *site, const char *path, GError **error)
{
  g_autofree char *text = NULL;
  g_autofree char *problem = NULL;
  gsize length;

  if (++site->n_files > MAX_FILES)
    return hbr_option_refuse (
        error, "%s: more than %d files are included; does one include itself?", path, MAX_FILES);
  if (!g_file_get_contents (path, &text, &length, error))
    return FALSE;

  xmlSetStructuredErrorFunc ((void *)&problem, (xmlStructuredErrorFunc)on_xml_error);
  g_autoptr (xmlDoc) document = xmlReadMemory (text, (int)MIN (length, G_MAXINT), NULL, NULL,
                                               XML_PARSE_NONET | XML_PARSE_BIG_LINES);
  xmlSetStructuredErrorFunc (NULL, NULL);
  if (document == NULL || problem != NULL)
    return hbr_option_refuse (error, "%s:%s", path,
                              problem != NULL ? problem : "1: the file is empty");
  if (document->intSubset != NULL
      && (document->intSubset->entities != NULL || document->intSubset->pentities != NULL))
    return hbr_option_refuse (error, "%s: entities are not read; use ${...} or <xi:include>", path);
  return read_nodes (site, document->children, path, error);
}

gboolean
hbr_site_define (HbrSite *site, const char *definition, GError **error)
{
  g_auto (GStrv) parts = g_strsplit (definition, "=", 2);

  if (g_strv_length (parts) < 2 || *g_strstrip (parts[0]) == '\0')
    return hbr_option_refuse (error, "-D: '%s' is not KEY=VALUE", definition);
  set_key (site, parts[0], parts[1], "-D");
  return TRUE;
}

GHashTable *
hbr_site_expand (const HbrSite *site)
{
  GHashTable *properties = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  GHashTableIter iter;
  gpointer key, value;

  for (g_hash_table_iter_init (&iter, site->values); g_hash_table_iter_next (&iter, &key, &value);)
    {
      g_autofree char *expanded = hbr_variables_expand (value, site->values);

      if (*g_strstrip (expanded) != '\0')
        g_hash_table_insert (properties, g_strdup (key), g_steal_pointer (&expanded));
    }
  return properties;
}

char *
hbr_site_describe (const HbrSite *site, const char *key)
{
  return g_strdup_printf ("%s (%s)", key, (const char *)g_hash_table_lookup (site->origins, key));
}
