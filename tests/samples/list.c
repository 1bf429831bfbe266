#include <stdlib.h>

static void list_free(struct list *list);

/* Makes the café's empty list. */
struct list *list_new(void)
{
    struct list *list = calloc(1, sizeof *list);
    return list;
}

static void list_free(struct list *list)
{
    if (list->next)
        list_free(list->next);
    free(list);
}

int (*list_comparator(struct list *list))(int, int)
{
    return list->compare;
}

int main(void) { list_free(list_new()); }
