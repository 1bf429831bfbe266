int puts(const char *);

__attribute__((objc_root_class))
@interface Gate
@end
@interface NSString
@end

@implementation Gate
- (int)open { return puts("open"); }
- (int)admit:(int)count from:(const char *)place { return count + puts(place); }
+ (int)mainGate { return puts("main"); }
@end

@implementation NSString (Tickets)
- (int)stamp { return puts("stamp"); }
@end

int main(void) { return 0; }
