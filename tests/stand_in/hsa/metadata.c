/* What the compiler says of a code object and its kernels, in a note of MessagePack. */
#include "executables.h"

enum { METADATA_NOTE = 32 };

bool read_metadata(const struct image *image, msgpack_unpacked *metadata)
{
    const Elf64_Shdr *section = section_named(image, ".note", "");
    for (size_t at = 0; section && at + sizeof(Elf64_Nhdr) <= section->sh_size;) {
        const char *notes = section_bytes(image, section);
        const Elf64_Nhdr *note = (const void *)(notes + at);
        size_t content = at + sizeof *note + ((note->n_namesz + 3UL) & -4UL);
        at = content + ((note->n_descsz + 3UL) & -4UL);
        if (note->n_type == METADATA_NOTE && at <= section->sh_size)
            return msgpack_unpack_next(metadata, notes + content, note->n_descsz, &(size_t){0}) ==
                   MSGPACK_UNPACK_SUCCESS;
    }
    return false;
}

bool is_text(msgpack_object object, const char *text)
{
    return object.type == MSGPACK_OBJECT_STR && object.via.str.size == strlen(text) &&
           memcmp(object.via.str.ptr, text, strlen(text)) == 0;
}

msgpack_object member(msgpack_object map, const char *key)
{
    static const msgpack_object none;
    for (uint32_t i = 0; map.type == MSGPACK_OBJECT_MAP && i < map.via.map.size; i++)
        if (is_text(map.via.map.ptr[i].key, key))
            return map.via.map.ptr[i].val;
    return none;
}

uint32_t number(msgpack_object map, const char *key)
{
    msgpack_object value = member(map, key);
    return value.type == MSGPACK_OBJECT_BOOLEAN ? value.via.boolean : (uint32_t)value.via.u64;
}
