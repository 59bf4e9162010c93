// A second federate, for check_hla.py: listener ADDRESS FEDERATION MODEL
//
// It is time-constrained, and prints what it hears as lines of JSON. After time 1 it kicks ball 3. It ends when all the
// objects are gone.

// Some RTIs use it in their headers without including it.
#include <memory>

#include <RTI/NullFederateAmbassador.h>
#include <RTI/RTIambassador.h>
#include <RTI/RTIambassadorFactory.h>
#include <RTI/encoding/BasicDataElements.h>
#include <RTI/encoding/HLAfixedArray.h>
#include <RTI/time/HLAfloat64Time.h>

#include <cstdio>
#include <cstring>
#include <iostream>

using namespace rti1516e;

static std::wstring wide(const char* text) { return std::wstring(text, text + std::strlen(text)); }

// By the RTI's own decoders.
static void print(const std::wstring& name, const VariableLengthData& data) {
    std::printf(", \"%ls\": ", name.c_str());
    if (name == L"Text") {
        HLAunicodeString text;
        text.decode(data);
        std::printf("\"%ls\"", text.get().c_str());
    } else if (name == L"Id" || name == L"A" || name == L"B") {
        HLAinteger64BE id;
        id.decode(data);
        std::printf("%lld", static_cast<long long>(id.get()));
    } else {
        for (size_t at = 0; at < data.size(); at += 8) {
            HLAfloat64BE value;
            value.decode(VariableLengthData(static_cast<const char*>(data.data()) + at, 8));
            std::printf("%s%.17g", at ? ", " : "[", value.get());
        }
        std::printf("]");
    }
}

struct Listener : NullFederateAmbassador {
    std::map<AttributeHandle, std::wstring> attributes;
    std::map<std::pair<InteractionClassHandle, ParameterHandle>, std::wstring> parameters;
    int found = 0, gone = 0;
    bool isWaiting = true;
    double now = 0;

    void begin(const LogicalTime& time, OrderType order) {
        std::printf("{\"stamp\": %.17g, \"ordered\": %d", HLAfloat64Time(time).getTime(), order == TIMESTAMP);
    }

    void timeConstrainedEnabled(const LogicalTime&) noexcept override { isWaiting = false; }

    void timeAdvanceGrant(const LogicalTime& time) noexcept override {
        now = HLAfloat64Time(time).getTime();
        isWaiting = false;
    }

    void discoverObjectInstance(ObjectInstanceHandle, ObjectClassHandle, const std::wstring&) noexcept override { found++; }

    void removeObjectInstance(ObjectInstanceHandle, const VariableLengthData&, OrderType,
                              SupplementalRemoveInfo) noexcept override {
        gone++;
    }

    void removeObjectInstance(ObjectInstanceHandle, const VariableLengthData&, OrderType, const LogicalTime&, OrderType,
                              SupplementalRemoveInfo) noexcept override {
        gone++;
    }

    void reflectAttributeValues(ObjectInstanceHandle, const AttributeHandleValueMap& values, const VariableLengthData&,
                                OrderType, TransportationType, const LogicalTime& time, OrderType order,
                                SupplementalReflectInfo) noexcept override {
        begin(time, order);
        for (const auto& value : values) print(attributes[value.first], value.second);
        std::printf("}\n");
    }

    void receiveInteraction(InteractionClassHandle kind, const ParameterHandleValueMap& values, const VariableLengthData&,
                            OrderType, TransportationType, const LogicalTime& time, OrderType order,
                            SupplementalReceiveInfo) noexcept override {
        begin(time, order);
        for (const auto& value : values) {
            const auto name = parameters.find({kind, value.first});
            if (name != parameters.end()) print(name->second, value.second);
        }
        std::printf("}\n");
    }
};

static void listen(char** words) {
    Listener listener;
    auto rti = RTIambassadorFactory().createRTIambassador();
    rti->connect(listener, HLA_EVOKED, wide(words[1]));
    rti->createFederationExecution(wide(words[2]), wide(words[3]), L"HLAfloat64Time");
    rti->joinFederationExecution(L"listener", wide(words[2]));
    const auto ball = rti->getObjectClassHandle(L"Ball");
    AttributeHandleSet wanted;
    for (const auto name : {L"Id", L"Time", L"Position", L"Velocity", L"Acceleration"}) {
        listener.attributes[*wanted.insert(rti->getAttributeHandle(ball, name)).first] = name;
    }
    rti->subscribeObjectClassAttributes(ball, wanted);
    const auto collision = rti->getInteractionClassHandle(L"Collision"), outcome = rti->getInteractionClassHandle(L"Outcome");
    for (const auto name : {L"Time", L"A", L"B"}) {
        listener.parameters[{collision, rti->getParameterHandle(collision, name)}] = name;
    }
    listener.parameters[{outcome, rti->getParameterHandle(outcome, L"Text")}] = L"Text";
    rti->subscribeInteractionClass(collision);
    rti->subscribeInteractionClass(outcome);
    const auto kick = rti->getInteractionClassHandle(L"Kick");
    rti->publishInteractionClass(kick);
    rti->enableTimeConstrained();
    while (listener.isWaiting) rti->evokeCallback(0.01);
    std::printf("ready\n");
    std::fflush(stdout);

    // With nobody regulating, it would be granted any time.
    while (listener.found == 0) rti->evokeCallback(0.01);
    for (bool hasKicked = false; listener.gone < listener.found;) {
        listener.isWaiting = true;
        rti->timeAdvanceRequest(HLAfloat64Time(listener.now + 0.125));
        while (listener.isWaiting) rti->evokeCallback(0.01);
        if (hasKicked || listener.now < 1) continue;
        HLAfixedArray velocity(HLAfloat64BE(), 3);
        for (size_t axis = 0; axis < 3; axis++) velocity.set(axis, HLAfloat64BE(axis == 0 ? 5 : 0));
        const ParameterHandleValueMap values{{rti->getParameterHandle(kick, L"Id"), HLAinteger64BE(3).encode()},
                                             {rti->getParameterHandle(kick, L"Velocity"), velocity.encode()}};
        rti->sendInteraction(kick, values, {});
        hasKicked = true;
    }
    rti->resignFederationExecution(NO_ACTION);
}

int main(int count, char** words) {
    try {
        if (count == 4) listen(words);
        return count != 4;
    } catch (const Exception& fault) {
        std::wcerr << fault.what() << std::endl;
        return 1;
    }
}
