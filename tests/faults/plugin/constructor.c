/* A library that calls back into its program while the dynamic loader's lock is held. */
void inside_constructor(void);

__attribute__((constructor)) static void at_load(void)
{
    inside_constructor();
}
