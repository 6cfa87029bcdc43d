/* As it starts, the C library writes to variables all over its data, and each page costs a fault.
   With its large and unused ones set apart, the rest lie on fewer pages. */
SECTIONS { .data.cold : {
  *libc.a:C-*.o(.data .data.*) *libc.a:*printf*.o(.data .data.*) *libc.a:gconv*.o(.data .data.*)
  *libc.a:errlist*.o(.data .data.*) *libc.a:stdfiles.o(.data .data.*) *libc.a:*locale*.o(.data .data.*)
} } INSERT BEFORE .tdata;
SECTIONS { .bss.cold : {
  *libc.a:pthread_keys.o(.bss .bss.*) *libc.a:register-atfork.o(.bss .bss.*) *libc.a:res*.o(.bss .bss.*)
} } INSERT AFTER .bss;
