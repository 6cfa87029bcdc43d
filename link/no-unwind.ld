/* A release build aborts on a panic, so half a megabyte of unwinding tables is never read. */
SECTIONS { /DISCARD/ : { *(.eh_frame) } } INSERT AFTER .text;
