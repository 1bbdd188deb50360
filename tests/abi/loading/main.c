#include "work.h"

int main(void)
{
    work();
    return 0;
}
